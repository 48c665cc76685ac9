#version 450
// White balance, lift/gamma/gain, saturation, a 3D look-up table and a vignette.

layout(location = 0) in vec2 inUV;
layout(binding = 0) uniform sampler2D frame;
layout(binding = 1) uniform sampler3D lookTable;
layout(binding = 2) uniform Grade {
    mat3 rgbToCone; mat3 coneToRgb; mat3 channelMixer;
    vec3 balance; float saturation;
    vec3 lift; float contrast;
    vec3 gamma; float lookAmount;
    vec3 gain; float vignette;
};
layout(location = 0) out vec4 outColor;

const float TABLE_SIZE = 32.0;

void main() {
    vec3 c = texture(frame, inUV).rgb;
    c = channelMixer * coneToRgb * (balance * (rgbToCone * c));
    c = (c - 0.5) * contrast + 0.5;
    c = pow(max(gain * (c + lift * (1.0 - c)), 0.0), 1.0 / gamma);
    c = clamp(mix(vec3(dot(c, vec3(0.2126, 0.7152, 0.0722))), c, saturation), 0.0, 1.0);
    c = mix(c, texture(lookTable, c * (TABLE_SIZE - 1.0) / TABLE_SIZE + 0.5 / TABLE_SIZE).rgb, lookAmount);
    float r = length(inUV - 0.5) * sqrt(2.0);
    outColor = vec4(c * (1.0 - vignette * r * r), 1.0);
}
