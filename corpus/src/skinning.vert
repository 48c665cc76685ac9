#version 450
// Linear blend skinning with four joints a vertex.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;
layout(location = 3) in uvec4 inJoints;
layout(location = 4) in vec4 inWeights;

layout(set = 0, binding = 0) uniform Camera { mat4 projection; mat4 view; vec4 lightPosition; } camera;
layout(set = 1, binding = 0, std430) readonly buffer Skeleton { mat4 joints[]; };
layout(push_constant) uniform Node { mat4 model; } node;

layout(location = 0) out vec3 outNormal;
layout(location = 1) out vec2 outUV;
layout(location = 2) out vec3 outToEye;
layout(location = 3) out vec3 outToLight;

void main() {
    mat4 skin = inWeights.x * joints[inJoints.x] + inWeights.y * joints[inJoints.y]
              + inWeights.z * joints[inJoints.z] + inWeights.w * joints[inJoints.w];
    vec4 viewPosition = camera.view * node.model * skin * vec4(inPosition, 1.0);

    outNormal = normalize(mat3(camera.view * node.model * skin) * inNormal);
    outUV = inUV;
    outToEye = -viewPosition.xyz;
    outToLight = (camera.view * camera.lightPosition).xyz - viewPosition.xyz;
    gl_Position = camera.projection * viewPosition;
}
