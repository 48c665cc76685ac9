#version 450
// FXAA-style smoothing: finds the luma gradient and blurs across it.

layout(location = 0) in vec2 inUV;
layout(binding = 0) uniform sampler2D frame;
layout(push_constant) uniform Params { vec2 resolution; float contrastThreshold; float maxSpan; };
layout(location = 0) out vec4 outColor;

vec3 fetch(vec2 pixels) { return textureLod(frame, inUV + pixels / resolution, 0.0).rgb; }
float luma(vec3 c) { return c.r * 0.299 + c.g * 0.587 + c.b * 0.114; }

void main() {
    vec3 center = fetch(vec2(0.0));
    float nw = luma(fetch(vec2(-1, -1))), ne = luma(fetch(vec2(1, -1)));
    float sw = luma(fetch(vec2(-1, 1))), se = luma(fetch(vec2(1, 1)));
    float darkest = min(luma(center), min(min(nw, ne), min(sw, se)));
    float brightest = max(luma(center), max(max(nw, ne), max(sw, se)));
    if (brightest - darkest < max(0.03, brightest * contrastThreshold * 0.25)) {
        outColor = vec4(center, 1.0);
        return;
    }

    vec2 gradient = vec2((ne + se) - (nw + sw), (sw + se) - (nw + ne));
    vec2 edge = vec2(-gradient.y, gradient.x);
    edge = clamp(edge / (min(abs(edge.x), abs(edge.y)) + 0.02), -maxSpan, maxSpan);

    vec3 narrow = (fetch(edge / 6.0) + fetch(-edge / 6.0)) / 2.0;
    vec3 wide = narrow / 2.0 + (fetch(edge / 2.0) + fetch(-edge / 2.0)) / 4.0;
    bool overshoots = luma(wide) < darkest || luma(wide) > brightest;
    outColor = vec4(overshoots ? narrow : wide, 1.0);
}
