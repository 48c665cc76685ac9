#version 450
// Wind-blown foliage. The position is invariant because a second pass redraws the leaves.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec3 inUVStiffness;

layout(binding = 0) uniform Frame { mat4 viewProjection; mat4 previousViewProjection; vec3 wind; float time; float deltaTime; };
layout(push_constant) uniform Object { mat4 model; };

layout(location = 0) out vec3 outNormal;
layout(location = 1) out vec2 outUV;
layout(location = 2) out vec4 outPreviousClip;
invariant gl_Position;

vec4 sway(float t) {
    vec4 world = model * vec4(inPosition, 1.0);
    float phase = dot(world.xz, vec2(0.31, 0.17));
    float gust = sin(t * 1.3 + phase) * 0.6 + sin(t * 3.7 + phase * 2.0) * 0.25;
    return world + vec4(wind * gust * pow(1.0 - inUVStiffness.z, 2.0), 0.0);
}

void main() {
    outNormal = normalize((model * vec4(inNormal, 0.0)).xyz);
    outUV = inUVStiffness.xy;
    outPreviousClip = previousViewProjection * sway(time - deltaTime);
    gl_Position = viewProjection * sway(time);
}
