#version 450
// Debug view: draws each vertex normal and the face normal as a line.
layout(triangles) in;
layout(line_strip, max_vertices = 8) out;

layout(location = 0) in vec3 inNormal[];
layout(binding = 0) uniform Object { mat4 projection; mat4 view; mat4 model; float lineLength; };
layout(location = 0) out vec3 outColor;

void line(vec3 from, vec3 direction) {
    vec3 color = normalize(mat3(model) * direction) * 0.5 + 0.5;
    gl_Position = projection * view * model * vec4(from, 1.0);
    outColor = color * 0.25;
    EmitVertex();
    gl_Position = projection * view * model * vec4(from + direction * lineLength, 1.0);
    outColor = color;
    EmitVertex();
    EndPrimitive();
}

void main() {
    for (int i = 0; i < 3; i++)
        line(gl_in[i].gl_Position.xyz, normalize(inNormal[i]));
    vec3 a = gl_in[0].gl_Position.xyz, b = gl_in[1].gl_Position.xyz, c = gl_in[2].gl_Position.xyz;
    line((a + b + c) / 3.0, normalize(cross(b - a, c - a)));
}
