#version 450
// Grass and snow by height, triplanar rock by slope.

layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;

layout(set = 1, binding = 0) uniform Material { vec3 sunDirection; float tiling; vec3 sunColor; float snowLine; vec3 ambient; };
layout(set = 1, binding = 1) uniform sampler2DArray layers;
layout(set = 1, binding = 2) uniform sampler2D occlusionMap;

layout(location = 0) out vec4 outColor;

vec3 triplanar(float layer, vec3 p, vec3 n) {
    vec3 w = pow(abs(n), vec3(4.0));
    w /= w.x + w.y + w.z;
    return texture(layers, vec3(p.yz * tiling, layer)).rgb * w.x
         + texture(layers, vec3(p.xz * tiling, layer)).rgb * w.y
         + texture(layers, vec3(p.xy * tiling, layer)).rgb * w.z;
}

void main() {
    vec3 n = normalize(inNormal);
    float slope = 1.0 - dot(n, vec3(0.0, 1.0, 0.0));
    vec3 grass = texture(layers, vec3(inWorld.xz * tiling, 0.0)).rgb;
    vec3 snow = texture(layers, vec3(inWorld.xz * tiling * 0.5, 2.0)).rgb;
    vec3 albedo = mix(grass, snow, smoothstep(snowLine - 4.0, snowLine + 4.0, inWorld.y));
    albedo = mix(albedo, triplanar(1.0, inWorld, n), smoothstep(0.2, 0.45, slope));

    vec3 direct = albedo * sunColor * max(dot(n, normalize(sunDirection)), 0.0);
    outColor = vec4(direct + albedo * ambient * texture(occlusionMap, inUV).r, 1.0);
}
