#version 450
// Blinn-Phong in tangent space with a two-channel normal map and a detail layer.

layout(location = 0) in vec2 inUV;
layout(location = 1) in vec3 inToLight;
layout(location = 2) in vec3 inToEye;

layout(set = 1, binding = 0) uniform Material { vec3 lightColor; float lightRadius; float detailTiling; float bumpiness; };
layout(set = 1, binding = 1) uniform sampler2D albedoGlossMap;
layout(set = 1, binding = 2) uniform sampler2D normalMap;
layout(set = 1, binding = 3) uniform sampler2D detailMap;

layout(location = 0) out vec4 outColor;

vec3 unpackNormal(vec2 texel) {
    vec2 xy = (texel * 2.0 - 1.0) * bumpiness;
    return vec3(xy, sqrt(1.0 - clamp(dot(xy, xy), 0.0, 1.0)));
}

void main() {
    vec4 albedo = texture(albedoGlossMap, inUV);
    vec3 coarse = unpackNormal(texture(normalMap, inUV).rg);
    vec3 fine = unpackNormal(texture(detailMap, inUV * detailTiling).rg);
    vec3 n = normalize(vec3(coarse.xy + fine.xy, coarse.z * fine.z));
    vec3 l = normalize(inToLight);
    vec3 h = normalize(l + normalize(inToEye));

    float falloff = clamp(1.0 - pow(length(inToLight) / lightRadius, 2.0), 0.0, 1.0);
    vec3 lit = albedo.rgb * max(dot(n, l), 0.0) + albedo.a * pow(max(dot(n, h), 0.0), 32.0);
    outColor = vec4(albedo.rgb * 0.05 + lit * lightColor * falloff, 1.0);
}
