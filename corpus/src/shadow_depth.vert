#version 450
// Depth-only pass, for shadow maps and the pre-pass. Its position must match shadow_color.vert.

layout(location = 0) in vec3 inPosition;

layout(binding = 0) uniform Pass { mat4 projection; mat4 view; mat4 lightProjection; mat4 lightView; };
layout(push_constant) uniform Object { mat4 model; };

void main() {
    gl_Position = projection * view * model * vec4(inPosition, 1.0);
}
