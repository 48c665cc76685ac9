#version 450
// Camera-facing sprites with a flip-book animation; four vertices an instance.

layout(location = 0) in vec3 inCenter;
layout(location = 1) in vec4 inColor;
layout(location = 2) in vec3 inSizeAngleAge;

layout(binding = 0) uniform Frame { mat4 projection; mat4 view; vec2 atlasCells; float fadeStart; float fadeEnd; };

layout(location = 0) out vec2 outUV;
layout(location = 1) out vec4 outColor;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, (gl_VertexIndex >> 1) & 1);
    float angle = radians(inSizeAngleAge.y);
    float age = clamp(inSizeAngleAge.z, 0.0, 1.0);
    vec2 offset = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (corner * 2.0 - 1.0) * inSizeAngleAge.x * 0.5;

    vec3 right = vec3(view[0][0], view[1][0], view[2][0]);
    vec3 up = vec3(view[0][1], view[1][1], view[2][1]);
    vec3 world = inCenter + right * offset.x + up * offset.y;

    float frame = floor(age * (atlasCells.x * atlasCells.y - 1.0));
    vec2 cell = vec2(mod(frame, atlasCells.x), floor(frame / atlasCells.x));
    outUV = cell / atlasCells + corner / atlasCells;

    float range = length((view * vec4(inCenter, 1.0)).xyz);
    outColor = vec4(inColor.rgb, inColor.a * (1.0 - age) * (1.0 - smoothstep(fadeStart, fadeEnd, range)));
    gl_Position = projection * view * vec4(world, 1.0);
}
