#version 450
// Hemisphere ambient occlusion from the depth buffer.

layout(constant_id = 0) const int SAMPLES = 16;
layout(constant_id = 1) const float RADIUS = 0.5;

layout(location = 0) in vec2 inUV;

layout(binding = 0) uniform Params { mat4 projection; vec4 kernel[32]; vec2 viewExtent; vec2 noiseScale; float near; float far; };
layout(binding = 1) uniform sampler2D depthBuffer;
layout(binding = 2) uniform sampler2D normalBuffer;
layout(binding = 3) uniform sampler2D noiseMap;

layout(location = 0) out float outOcclusion;

float viewDepth(vec2 uv) {
    return near * far / (far - textureLod(depthBuffer, uv, 0.0).r * (far - near));
}

void main() {
    vec3 origin = vec3((inUV * 2.0 - 1.0) * viewExtent, -1.0) * viewDepth(inUV);
    vec3 n = normalize(texture(normalBuffer, inUV).xyz * 2.0 - 1.0);
    vec3 jitter = vec3(texture(noiseMap, inUV * noiseScale).xy * 2.0 - 1.0, 0.0);
    vec3 t = normalize(jitter - n * dot(jitter, n));
    mat3 frame = mat3(t, cross(n, t), n);

    float blocked = 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        vec3 probe = origin + frame * kernel[i].xyz * RADIUS;
        vec4 clip = projection * vec4(probe, 1.0);
        float sceneZ = -viewDepth(clip.xy / clip.w * 0.5 + 0.5);
        float nearby = smoothstep(0.0, 1.0, RADIUS / abs(origin.z - sceneZ));
        blocked += (sceneZ >= probe.z + 0.02 ? 1.0 : 0.0) * nearby;
    }
    outOcclusion = 1.0 - blocked / float(SAMPLES);
}
