#version 450
// Blend shapes read from a storage buffer.

layout(constant_id = 0) const int TARGET_COUNT = 4;
layout(constant_id = 1) const bool MORPH_NORMALS = true;

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;

struct Delta { vec4 position; vec4 normal; };
layout(binding = 0) uniform Object { mat4 projection; mat4 view; mat4 model; vec4 weights[2]; int vertexCount; };
layout(binding = 1, std430) readonly buffer Targets { Delta deltas[]; };

layout(location = 0) out vec3 outViewPosition;
layout(location = 1) out vec3 outNormal;

void main() {
    vec3 position = inPosition;
    vec3 normal = inNormal;
    for (int i = 0; i < min(TARGET_COUNT, 8); i++) {
        float weight = weights[i / 4][i % 4];
        if (weight == 0.0)
            continue;
        position += weight * deltas[i * vertexCount + gl_VertexIndex].position.xyz;
        if (MORPH_NORMALS)
            normal += weight * deltas[i * vertexCount + gl_VertexIndex].normal.xyz;
    }
    outViewPosition = vec3(view * model * vec4(position, 1.0));
    outNormal = transpose(inverse(mat3(view * model))) * normalize(normal);
    gl_Position = projection * view * model * vec4(position, 1.0);
}
