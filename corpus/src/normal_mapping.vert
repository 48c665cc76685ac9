#version 450
// Moves the light and the eye into tangent space, for normal_mapping.frag and parallax.frag.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec4 inTangent;
layout(location = 3) in vec2 inUV;

layout(binding = 0) uniform Object { mat4 projection; mat4 view; mat4 model; vec3 lightPosition; vec3 eye; };

layout(location = 0) out vec2 outUV;
layout(location = 1) out vec3 outToLight;
layout(location = 2) out vec3 outToEye;

void main() {
    vec3 world = vec3(model * vec4(inPosition, 1.0));
    vec3 n = normalize(mat3(model) * inNormal);
    vec3 t = normalize(mat3(model) * inTangent.xyz);
    t = normalize(t - dot(t, n) * n);
    mat3 toTangent = transpose(mat3(t, cross(n, t) * inTangent.w, n));

    outUV = inUV;
    outToLight = toTangent * (lightPosition - world);
    outToEye = toTangent * (eye - world);
    gl_Position = projection * view * model * vec4(inPosition, 1.0);
}
