#version 450
// Clouds from five octaves of value noise over a fract hash.

layout(location = 0) in vec2 inUV;
layout(push_constant) uniform Clouds { vec3 skyColor; float time; vec2 wind; float scale; float cover; };
layout(location = 0) out vec4 outColor;

float hash(vec2 cell) {
    vec2 p = fract(cell * vec2(0.3719, 0.6143) + 0.137) * 23.0;
    return fract(p.x * p.y * (p.x + p.y + 3.0));
}

float noise(vec2 p) {
    vec2 cell = floor(p);
    vec2 f = fract(p);
    vec2 t = f * f * (3.0 - 2.0 * f);
    return mix(mix(hash(cell), hash(cell + vec2(1, 0)), t.x),
               mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), t.x), t.y);
}

void main() {
    vec2 p = inUV * scale + wind * time;
    float density = 0.0;
    float amplitude = 0.5;
    for (int octave = 0; octave < 5; octave++) {
        density += amplitude * noise(p);
        p = mat2(0.96, 0.28, -0.28, 0.96) * p * 2.0;
        amplitude *= 0.5;
    }
    float cloud = smoothstep(1.0 - cover, 1.2 - cover, density);
    outColor = vec4(mix(skyColor, vec3(1.0 - 0.4 * density), cloud), 1.0);
}
