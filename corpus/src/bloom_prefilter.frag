#version 450
// First bloom level: a firefly-resistant downsample, then a soft threshold.

layout(location = 0) in vec2 inUV;
layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Bloom { vec2 texel; float threshold; float knee; float exposure; };
layout(location = 0) out vec4 outColor;

vec4 weighted(vec2 offset) {
    vec3 c = texture(scene, inUV + offset * texel).rgb * exposure;
    float weight = 1.0 / (1.0 + dot(c, vec3(0.2126, 0.7152, 0.0722)));
    return vec4(c * weight, weight);
}

void main() {
    vec4 sum = weighted(vec2(0, 0)) * 0.5 + weighted(vec2(-1, -1)) * 0.125 + weighted(vec2(1, -1)) * 0.125
             + weighted(vec2(-1, 1)) * 0.125 + weighted(vec2(1, 1)) * 0.125;
    vec3 color = sum.rgb / sum.a;
    float peak = max(color.r, max(color.g, color.b));
    float soft = clamp(peak - threshold + knee, 0.0, 2.0 * knee);
    soft = soft * soft / (4.0 * knee + 1e-4);
    outColor = vec4(color * max(soft, peak - threshold) / max(peak, 1e-4), 1.0);
}
