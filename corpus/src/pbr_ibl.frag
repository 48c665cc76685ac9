#version 450
// Split-sum image-based lighting with a rotatable environment and a clear coat.

layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;

layout(binding = 0) uniform Scene { mat4 environmentRotation; vec3 eye; float intensity; float mipCount; };
layout(binding = 1) uniform samplerCube irradianceMap;
layout(binding = 2) uniform samplerCube radianceMap;
layout(binding = 3) uniform sampler2D brdfTable;
layout(binding = 4) uniform sampler2D baseColorMap;
layout(push_constant) uniform Material { vec4 tint; float metallic; float roughness; float coat; } material;

layout(location = 0) out vec4 outColor;

vec3 toEnvironment(vec3 direction) { return normalize(mat3(environmentRotation) * direction); }

vec3 radiance(vec3 v, vec3 n, float roughness) {
    return textureLod(radianceMap, toEnvironment(reflect(-v, n)), roughness * (mipCount - 1.0)).rgb * intensity;
}

void main() {
    vec4 base = texture(baseColorMap, inUV) * material.tint;
    vec3 n = normalize(inNormal);
    vec3 v = normalize(eye - inWorld);
    float nDotV = clamp(dot(n, v), 0.0, 1.0);

    vec3 f0 = mix(vec3(0.04), base.rgb, material.metallic);
    vec3 fresnel = f0 + (max(vec3(1.0 - material.roughness), f0) - f0) * pow(1.0 - nDotV, 5.0);
    vec2 scaleBias = texture(brdfTable, vec2(nDotV, material.roughness)).rg;
    vec3 diffuse = texture(irradianceMap, toEnvironment(n)).rgb * intensity * base.rgb * (1.0 - fresnel) * (1.0 - material.metallic);
    vec3 specular = radiance(v, n, material.roughness) * (fresnel * scaleBias.x + scaleBias.y);

    float coat = (0.04 + 0.96 * pow(1.0 - nDotV, 5.0)) * material.coat;
    outColor = vec4((diffuse + specular) * (1.0 - coat) + radiance(v, n, 0.05) * coat, base.a);
}
