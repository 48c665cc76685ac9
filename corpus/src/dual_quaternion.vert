#version 450
// Dual quaternion skinning, which keeps volume at twisting joints.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in uvec4 inJoints;
layout(location = 3) in vec4 inWeights;

struct DualQuat { vec4 real; vec4 dual; };
layout(binding = 0) uniform Scene { mat4 viewProjection; mat4 model; DualQuat joints[64]; };

layout(location = 0) out vec3 outWorld;
layout(location = 1) out vec3 outNormal;

vec3 rotate(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

void main() {
    DualQuat blend = DualQuat(vec4(0.0), vec4(0.0));
    vec4 pivot = joints[inJoints.x].real;
    for (int i = 0; i < 4; i++) {
        DualQuat joint = joints[inJoints[i]];
        float weight = dot(pivot, joint.real) < 0.0 ? -inWeights[i] : inWeights[i];
        blend.real += joint.real * weight;
        blend.dual += joint.dual * weight;
    }
    float size = length(blend.real);
    blend.real /= size;
    blend.dual /= size;

    vec3 offset = 2.0 * (blend.real.w * blend.dual.xyz - blend.dual.w * blend.real.xyz
                         + cross(blend.real.xyz, blend.dual.xyz));
    vec4 world = model * vec4(rotate(blend.real, inPosition) + offset, 1.0);
    outWorld = world.xyz;
    outNormal = normalize(mat3(model) * normalize(rotate(blend.real, inNormal)));
    gl_Position = viewProjection * world;
}
