#version 450
// Rippled reflection and refraction, with absorption by depth.

layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec4 inClip;

layout(set = 1, binding = 0) uniform Water { vec3 eye; float time; vec3 sunDirection; float distortion; vec3 absorption; vec3 deepColor; };
layout(set = 1, binding = 1) uniform sampler2D rippleMap;
layout(set = 1, binding = 2) uniform sampler2D sceneColorDepth;
layout(set = 1, binding = 3) uniform samplerCube skyMap;

layout(location = 0) out vec4 outColor;

void main() {
    vec2 a = texture(rippleMap, inWorld.xz * 0.1 + vec2(0.02, 0.01) * time).rg * 2.0 - 1.0;
    vec2 b = texture(rippleMap, inWorld.xz * 0.23 - vec2(0.01, 0.03) * time).rg * 2.0 - 1.0;
    vec2 ripple = (a + b) * 0.5;
    vec3 n = normalize(normalize(inNormal) + vec3(ripple.x, 0.0, ripple.y) * 0.3);
    vec3 v = normalize(eye - inWorld);

    vec4 below = texture(sceneColorDepth, inClip.xy / inClip.w / 2.0 + 0.5 + ripple * distortion);
    float thickness = max(below.a - inClip.w, 0.0);
    vec3 refracted = mix(deepColor, below.rgb, exp(-absorption * thickness));
    vec3 reflected = texture(skyMap, normalize(reflect(-v, n))).rgb;

    float fresnel = 0.02 + 0.98 * pow(1.0 - clamp(dot(n, v), 0.0, 1.0), 5.0);
    float glint = pow(max(dot(reflect(-sunDirection, n), v), 0.0), 128.0);
    outColor = vec4(mix(refracted, reflected, fresnel) + glint, clamp(thickness / 0.5, 0.0, 1.0));
}
