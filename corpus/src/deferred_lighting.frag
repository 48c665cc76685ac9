#version 450
// Lights a G-buffer with a list of directional, point and spot lights.

layout(location = 0) in vec2 inUV;

struct Light { vec3 position; float radius; vec3 direction; int kind; vec3 color; float cosOuter; };
layout(binding = 0) uniform Frame { mat4 inverseProjection; mat4 inverseView; vec3 ambient; int lightCount; };
layout(binding = 1, std430) readonly buffer Lights { Light lights[]; };
layout(binding = 2) uniform sampler2D depthBuffer;
layout(binding = 3) uniform sampler2D normalBuffer;
layout(binding = 4) uniform sampler2D albedoBuffer;

layout(location = 0) out vec4 outColor;

const int DIRECTIONAL = 0, POINT = 1, SPOT = 2;

vec3 decodeOctahedral(vec2 e) {
    e = e * 2.0 - 1.0;
    vec3 n = vec3(e, 1.0 - abs(e.x) - abs(e.y));
    if (n.z < 0.0)
        n.xy = (1.0 - abs(n.yx)) * sign(n.xy);
    return normalize(n);
}

void main() {
    vec4 h = inverseView * inverseProjection * vec4(inUV * 2.0 - 1.0, texture(depthBuffer, inUV).r, 1.0);
    vec3 world = h.xyz / h.w;
    vec3 n = decodeOctahedral(texture(normalBuffer, inUV).rg);
    vec4 albedo = texture(albedoBuffer, inUV);

    vec3 color = ambient * albedo.rgb;
    for (int i = 0; i < lightCount; i++) {
        Light light = lights[i];
        vec3 l = normalize(light.position - world);
        float strength = 1.0;
        switch (light.kind) {
        case DIRECTIONAL:
            l = normalize(-light.direction);
            break;
        case SPOT:
            strength = clamp((dot(-l, normalize(light.direction)) - light.cosOuter) / 0.1, 0.0, 1.0);
            // A spot light also fades with distance.
        case POINT:
            strength *= light.radius / (pow(distance(light.position, world), 2.0) + 1.0);
            break;
        default:
            continue;
        }
        vec3 v = normalize(inverseView[3].xyz - world);
        color += light.color * albedo.rgb * max(dot(n, l), 0.0) * strength;
        color += light.color * albedo.a * pow(max(dot(n, normalize(l + v)), 0.0), 16.0) * strength;
    }
    outColor = vec4(color, 1.0);
}
