#version 450
// Instanced debris: every instance tumbles about its own axes.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;
layout(location = 3) in vec4 instanceOriginScale;
layout(location = 4) in vec3 instanceSpin;

layout(binding = 0) uniform Frame { mat4 projection; mat4 view; vec3 sunDirection; float time; };

layout(location = 0) out vec3 outUVLayer;
layout(location = 1) out float outDiffuse;

mat3 rotateX(float a) { return mat3(1, 0, 0, 0, cos(a), sin(a), 0, -sin(a), cos(a)); }
mat3 rotateY(float a) { return mat3(cos(a), 0, -sin(a), 0, 1, 0, sin(a), 0, cos(a)); }
mat3 rotateZ(float a) { return mat3(cos(a), sin(a), 0, -sin(a), cos(a), 0, 0, 0, 1); }

void main() {
    vec3 angles = instanceSpin * time;
    mat3 rotation = rotateZ(angles.z) * rotateY(angles.y) * rotateX(angles.x);
    vec3 world = rotation * inPosition * instanceOriginScale.w + instanceOriginScale.xyz;

    outUVLayer = vec3(inUV, gl_InstanceIndex % 8);
    outDiffuse = max(dot(normalize(rotation * inNormal), normalize(-sunDirection)), 0.0) * 0.85 + 0.15;
    gl_Position = projection * view * vec4(world, 1.0);
}
