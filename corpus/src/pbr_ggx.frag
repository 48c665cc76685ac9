#version 450
// Metallic-roughness shading of four point lights: GGX distribution, Smith masking, Schlick Fresnel.

layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;

struct PointLight { vec3 position; float intensity; vec3 color; };
layout(binding = 0) uniform Scene { vec3 eye; vec3 ambient; PointLight lights[4]; };
layout(binding = 1) uniform sampler2D baseColorMap;
layout(binding = 2) uniform sampler2D occlusionRoughnessMetalMap;

layout(location = 0) out vec4 outColor;

const float PI = 3.14159265;

struct Surface { vec3 albedo; vec3 normal; float roughness; float metallic; };

float distribution(float nDotH, float roughness) {
    float alpha = roughness * roughness;
    float d = nDotH * nDotH * (alpha * alpha - 1.0) + 1.0;
    return alpha * alpha / (PI * d * d);
}

float masking(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / (cosine * (1.0 - k) + k);
}

vec3 brdf(Surface s, vec3 v, vec3 l) {
    vec3 h = normalize(v + l);
    float nDotV = max(dot(s.normal, v), 0.001);
    float nDotL = max(dot(s.normal, l), 0.001);
    vec3 f0 = mix(vec3(0.04), s.albedo, s.metallic);
    vec3 fresnel = f0 + (1.0 - f0) * pow(clamp(1.0 - dot(h, v), 0.0, 1.0), 5.0);
    float g = masking(nDotV, s.roughness) * masking(nDotL, s.roughness);
    vec3 specular = distribution(max(dot(s.normal, h), 0.0), s.roughness) * fresnel * g / (4.0 * nDotV * nDotL);
    vec3 diffuse = (1.0 - fresnel) * (1.0 - s.metallic) * s.albedo / PI;
    return (diffuse + specular) * nDotL;
}

void main() {
    vec3 orm = texture(occlusionRoughnessMetalMap, inUV).rgb;
    Surface s = Surface(texture(baseColorMap, inUV).rgb, normalize(inNormal), clamp(orm.g, 0.05, 1.0), orm.b);
    vec3 color = ambient * s.albedo * orm.r;
    for (int i = 0; i < 4; i++) {
        vec3 toLight = lights[i].position - inWorld;
        float d = length(toLight);
        color += brdf(s, normalize(eye - inWorld), normalize(toLight)) * lights[i].color * lights[i].intensity / (d * d);
    }
    outColor = vec4(color, 1.0);
}
