#version 450
// One shadowed light with percentage-closer filtering.

layout(constant_id = 0) const int RADIUS = 1;

layout(location = 0) in vec3 inNormal;
layout(location = 1) in vec2 inUV;
layout(location = 2) in vec3 inViewPosition;
layout(location = 3) in vec4 inShadowCoord;

layout(set = 1, binding = 0) uniform Light { vec3 position; float bias; vec3 color; float ambient; } light;
layout(set = 1, binding = 1) uniform sampler2DShadow shadowMap;
layout(set = 1, binding = 2) uniform sampler2D albedoMap;

layout(location = 0) out vec4 outColor;

float visibility(vec4 coord, float nDotL) {
    vec3 p = coord.xyz / coord.w;
    if (coord.w <= 0.0 || p.z > 1.0)
        return 1.0;
    float lit = 0.0;
    for (int y = -RADIUS; y <= RADIUS; y++) {
        for (int x = -RADIUS; x <= RADIUS; x++) {
            vec2 texel = 1.0 / vec2(textureSize(shadowMap, 0));
            float bias = max(light.bias * (1.0 - nDotL), light.bias * 0.1);
            lit += textureLod(shadowMap, vec3(p.xy + vec2(x, y) * texel, p.z - bias), 0.0);
        }
    }
    return lit / float((2 * RADIUS + 1) * (2 * RADIUS + 1));
}

void main() {
    vec3 albedo = texture(albedoMap, inUV).rgb;
    float nDotL = max(dot(normalize(inNormal), normalize(light.position - inViewPosition)), 0.0);
    outColor = vec4(albedo * light.ambient + albedo * light.color * nDotL * visibility(inShadowCoord, nDotL), 1.0);
}
