#version 450
// Edge-preserving 5x5 blur.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, rgba16f) readonly uniform image2D source;
layout(binding = 1, rgba16f) writeonly uniform image2D target;
layout(push_constant) uniform Filter { float sigmaSpace; float sigmaColor; };

float gaussian(float x, float sigma) { return exp(-(x * x) / (2.0 * sigma * sigma)); }

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(source);
    if (any(greaterThanEqual(pixel, size)))
        return;

    vec4 center = imageLoad(source, pixel);
    vec3 sum = vec3(0.0);
    float total = 0.0;
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            vec3 tap = imageLoad(source, clamp(pixel + ivec2(x, y), ivec2(0), size - 1)).rgb;
            float weight = gaussian(length(vec2(x, y)), sigmaSpace) * gaussian(distance(tap, center.rgb), sigmaColor);
            sum += tap * weight;
            total += weight;
        }
    }
    imageStore(target, pixel, vec4(sum / total, center.a));
}
