#version 450
// Alpha-tested two-sided leaves with light passing through, at mobile precision.
precision mediump int;
precision mediump float;

layout(location = 0) in vec3 inNormal;
layout(location = 1) in highp vec2 inUV;

layout(set = 1, binding = 0) uniform Leaf { vec3 sunDirection; float cutoff; vec3 sunColor; float translucency; vec3 sky; vec3 ground; };
layout(set = 1, binding = 1) uniform mediump sampler2D albedoMap;

layout(location = 0) out vec4 outColor;

void main() {
    vec4 albedo = texture(albedoMap, inUV);
    if (albedo.a < cutoff)
        discard;
    vec3 n = normalize(gl_FrontFacing ? inNormal : -inNormal);
    float front = max(dot(n, sunDirection), 0.0);
    float back = max(dot(-n, sunDirection), 0.0) * translucency;
    vec3 ambient = mix(ground, sky, n.y * 0.5 + 0.5);
    outColor = vec4(albedo.rgb * ambient + albedo.rgb * sunColor * front + albedo.rgb * sunColor * back, 1.0);
}
