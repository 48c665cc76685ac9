#version 450
// Displaces along the normal. The base point is precise so that neighbouring patches do not crack.
layout(triangles, fractional_odd_spacing, ccw) in;

layout(location = 0) in vec3 inNormal[];
layout(location = 1) in vec2 inUV[];
layout(binding = 0) uniform Object { mat4 projection; mat4 view; mat4 model; float viewportHeight; float edgePixels; float height; };
layout(binding = 1) uniform sampler2D heightMap;
layout(location = 0) out vec3 outNormal;
layout(location = 1) out vec2 outUV;
layout(location = 2) out vec3 outViewPosition;

void main() {
    vec3 w = gl_TessCoord;
    precise vec3 base = w.x * gl_in[0].gl_Position.xyz + w.y * gl_in[1].gl_Position.xyz + w.z * gl_in[2].gl_Position.xyz;
    vec3 n = normalize(w.x * inNormal[0] + w.y * inNormal[1] + w.z * inNormal[2]);
    vec2 uv = w.x * inUV[0] + w.y * inUV[1] + w.z * inUV[2];
    vec4 p = vec4(base + n * (textureLod(heightMap, uv, 0.0).r - 0.5) * height, 1.0);

    outNormal = normalize(mat3(view * model) * n);
    outUV = uv;
    outViewPosition = (view * model * p).xyz;
    gl_Position = projection * view * model * p;
}
