#version 450
// A sum of four Gerstner waves.

layout(location = 0) in vec2 inGrid;

struct Wave { vec2 direction; float steepness; float wavelength; };
layout(binding = 0) uniform Ocean { mat4 projection; mat4 view; Wave waves[4]; float time; float level; };

layout(location = 0) out vec3 outWorld;
layout(location = 1) out vec3 outNormal;
layout(location = 2) out vec4 outClip;

vec3 gerstner(Wave wave, inout vec3 alongX, inout vec3 alongZ) {
    float k = 2.0 * 3.14159265 / wave.wavelength;
    vec2 d = normalize(wave.direction);
    float phase = k * (dot(d, inGrid) - sqrt(9.81 / k) * time);
    vec3 slope = wave.steepness * vec3(-d.x * sin(phase), cos(phase), -d.y * sin(phase));
    alongX += d.x * slope;
    alongZ += d.y * slope;
    return wave.steepness / k * vec3(d.x * cos(phase), sin(phase), d.y * cos(phase));
}

void main() {
    vec3 p = vec3(inGrid.x, level, inGrid.y);
    vec3 alongX = vec3(1, 0, 0), alongZ = vec3(0, 0, 1);
    for (int i = 0; i < 4; i++)
        p += gerstner(waves[i], alongX, alongZ);
    outWorld = p;
    outNormal = normalize(cross(alongZ, alongX));
    outClip = projection * view * vec4(p, 1.0);
    gl_Position = outClip;
}
