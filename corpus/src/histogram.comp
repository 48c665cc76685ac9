#version 450
// Log-luminance histogram for auto exposure.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, std430) buffer Histogram { uint bins[64]; };
layout(push_constant) uniform Range { float minStops; float maxStops; };

shared uint localBins[64];

uint binOf(vec3 color) {
    float luminance = dot(color, vec3(0.2126, 0.7152, 0.0722));
    if (luminance < 0.001)
        return 0;
    return uint(clamp((log2(luminance) - minStops) / (maxStops - minStops), 0.0, 1.0) * 62.0 + 1.0);
}

void main() {
    localBins[gl_LocalInvocationIndex] = 0;
    barrier();
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, textureSize(scene, 0))))
        atomicAdd(localBins[binOf(texelFetch(scene, pixel, 0).rgb)], 1);
    barrier();
    if (localBins[gl_LocalInvocationIndex] > 0)
        atomicAdd(bins[gl_LocalInvocationIndex], localBins[gl_LocalInvocationIndex]);
}
