#version 450
// Parallax occlusion mapping: steps through the height field, then interpolates the hit.

layout(location = 0) in vec2 inUV;
layout(location = 1) in vec3 inToLight;
layout(location = 2) in vec3 inToEye;

layout(set = 1, binding = 0) uniform Material { float depthScale; int clipEdges; };
layout(set = 1, binding = 1) uniform sampler2D albedoMap;
layout(set = 1, binding = 2) uniform sampler2D normalHeightMap;

layout(location = 0) out vec4 outColor;

vec2 displace(vec2 uv, vec3 v) {
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    float steps = mix(24.0, 8.0, abs(dot(vec3(0.0, 0.0, 1.0), v)));
    vec2 stride = v.xy / max(v.z, 0.1) * depthScale / steps;
    float rayDepth = 0.0;
    float previousGap = 0.0;
    for (int i = 0; i <= 24; i++) {
        float gap = 1.0 - textureGrad(normalHeightMap, uv, dx, dy).a - rayDepth;
        if (gap <= 0.0)
            return i == 0 ? uv : mix(uv, uv + stride, gap / (gap - previousGap));
        previousGap = gap;
        uv -= stride;
        rayDepth += 1.0 / steps;
    }
    return uv;
}

void main() {
    vec2 uv = displace(inUV, normalize(inToEye));
    vec3 albedo = texture(albedoMap, uv).rgb;
    vec3 n = normalize(texture(normalHeightMap, uv).xyz * 2.0 - 1.0);
    if (clipEdges == 1 && (uv.x < 0.0 || uv.x > 1.0 || uv.y < 0.0 || uv.y > 1.0))
        discard;
    outColor = vec4(0.1 * albedo + max(dot(n, normalize(inToLight)), 0.0) * albedo, 1.0);
}
