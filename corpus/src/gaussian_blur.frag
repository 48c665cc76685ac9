#version 450
// One direction of a separable nine-tap blur.

layout(constant_id = 0) const bool HORIZONTAL = true;

layout(location = 0) in vec2 inUV;
layout(binding = 0) uniform sampler2D source;
layout(push_constant) uniform Blur { float spread; float gain; };
layout(location = 0) out vec4 outColor;

void main() {
    const float weights[5] = float[](70.0 / 256.0, 56.0 / 256.0, 28.0 / 256.0, 8.0 / 256.0, 1.0 / 256.0);
    vec2 texel = 1.0 / vec2(textureSize(source, 0)) * spread;
    vec2 stride = HORIZONTAL ? vec2(texel.x, 0.0) : vec2(0.0, texel.y);
    vec3 sum = texture(source, inUV).rgb * weights[0];
    for (int i = 1; i < 5; i++) {
        sum += texture(source, inUV + stride * float(i)).rgb * weights[i];
        sum += texture(source, inUV - stride * float(i)).rgb * weights[i];
    }
    outColor = vec4(sum * gain, 1.0);
}
