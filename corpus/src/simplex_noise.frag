#version 450
// Marble veins from gradient noise on a triangular lattice. The hash needs mod to be exact.

layout(location = 0) in vec2 inUV;
layout(push_constant) uniform Marble { vec3 stone; float scale; vec3 vein; float turbulence; };
layout(location = 0) out vec4 outColor;

const float PERIOD = 361.0;
const float SKEW = (sqrt(3.0) - 1.0) / 2.0;
const float UNSKEW = (3.0 - sqrt(3.0)) / 6.0;

float shuffle(float x) { return mod((38.0 * x + 7.0) * x, PERIOD); }

float corner(vec2 cell, vec2 p) {
    vec2 offset = p - (cell - (cell.x + cell.y) * UNSKEW);
    vec2 wrapped = mod(cell, PERIOD);
    float angle = shuffle(shuffle(wrapped.x) + wrapped.y) / PERIOD * 2.0 * 3.14159265;
    return pow(max(0.5 - dot(offset, offset), 0.0), 4.0) * dot(vec2(cos(angle), sin(angle)), offset);
}

float noise(vec2 p) {
    vec2 skewed = p + (p.x + p.y) * SKEW;
    vec2 cell = floor(skewed);
    vec2 middle = fract(skewed.x) > fract(skewed.y) ? vec2(1, 0) : vec2(0, 1);
    return 99.0 * (corner(cell, p) + corner(cell + middle, p) + corner(cell + 1.0, p));
}

void main() {
    vec2 p = inUV * scale;
    float swirl = abs(noise(p)) + 0.5 * abs(noise(p * 2.0));
    outColor = vec4(mix(vein, stone, 0.5 + 0.5 * sin(p.x * 3.0 + swirl * turbulence)), 1.0);
}
