#version 450
// Exposure, a choice of tone curves, and sRGB encoding.

layout(constant_id = 0) const int CURVE = 2;

layout(location = 0) in vec2 inUV;
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler2D bloom;
layout(push_constant) uniform Tone { float stops; float whitePoint; float bloomAmount; float contrast; };
layout(location = 0) out vec4 outColor;

vec3 sigmoid(vec3 x) { return pow(x, vec3(contrast)) / (pow(x, vec3(contrast)) + 0.6); }

vec3 encodeSrgb(vec3 c) {
    return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}

void main() {
    vec3 c = texture(scene, inUV).rgb + texture(bloom, inUV).rgb * bloomAmount;
    c = max(c * pow(2.0, stops), 1e-6);
    switch (CURVE) {
    case 0:
        c = 1.0 - exp(-c);
        break;
    case 1: {
        float l = dot(c, vec3(0.2126, 0.7152, 0.0722));
        float mapped = l * (1.0 + l / (whitePoint * whitePoint)) / (1.0 + l);
        c *= mapped / l;
        break;
    }
    case 2:
        c = sigmoid(c) / sigmoid(vec3(whitePoint));
        break;
    }
    outColor = vec4(encodeSrgb(clamp(c, 0.0, 1.0)), 1.0);
}
