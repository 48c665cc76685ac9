#version 450
// Tent-filters the coarser bloom level and blends it over the finer one.
precision mediump int;
precision mediump float;

layout(location = 0) in highp vec2 inUV;
layout(binding = 0) uniform mediump sampler2D coarse;
layout(binding = 1) uniform mediump sampler2D fine;
layout(push_constant) uniform Bloom { highp vec2 texel; float radius; float scatter; };
layout(location = 0) out vec4 outColor;

vec3 tap(float x, float y) { return texture(coarse, inUV + vec2(x, y) * texel * radius).rgb; }

void main() {
    vec3 sum = tap(-1.0, -1.0) * 1.0 + tap(0.0, -1.0) * 2.0 + tap(1.0, -1.0) * 1.0
             + tap(-1.0,  0.0) * 2.0 + tap(0.0,  0.0) * 4.0 + tap(1.0,  0.0) * 2.0
             + tap(-1.0,  1.0) * 1.0 + tap(0.0,  1.0) * 2.0 + tap(1.0,  1.0) * 1.0;
    outColor = vec4(mix(texture(fine, inUV).rgb, sum / 16.0, scatter), 1.0);
}
