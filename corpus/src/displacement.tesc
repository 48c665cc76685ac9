#version 450
// Tessellates each edge by its size on screen.
layout(vertices = 3) out;

layout(location = 0) in vec3 inNormal[];
layout(location = 1) in vec2 inUV[];
layout(binding = 0) uniform Object { mat4 projection; mat4 view; mat4 model; float viewportHeight; float edgePixels; float height; };
layout(location = 0) out vec3 outNormal[];
layout(location = 1) out vec2 outUV[];

float edgeLevel(vec4 a, vec4 b) {
    vec3 viewA = (view * model * a).xyz;
    vec3 viewB = (view * model * b).xyz;
    float pixels = distance(viewA, viewB) * projection[1][1] / length((viewA + viewB) * 0.5) * viewportHeight * 0.5;
    return clamp(abs(pixels) / edgePixels, 1.0, 64.0);
}

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    outNormal[gl_InvocationID] = inNormal[gl_InvocationID];
    outUV[gl_InvocationID] = inUV[gl_InvocationID];
    if (gl_InvocationID == 0) {
        gl_TessLevelOuter[0] = edgeLevel(gl_in[1].gl_Position, gl_in[2].gl_Position);
        gl_TessLevelOuter[1] = edgeLevel(gl_in[2].gl_Position, gl_in[0].gl_Position);
        gl_TessLevelOuter[2] = edgeLevel(gl_in[0].gl_Position, gl_in[1].gl_Position);
        gl_TessLevelInner[0] = (gl_TessLevelOuter[0] + gl_TessLevelOuter[1] + gl_TessLevelOuter[2]) / 3.0;
    }
}
