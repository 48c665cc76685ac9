#version 450
// Sphere-traces a ball melting into a ring above a floor, with soft shadows.

layout(location = 0) in vec2 inUV;
layout(push_constant) uniform View { vec3 orbit; float time; vec3 sunDirection; float aspect; };
layout(location = 0) out vec4 outColor;

float smoothUnion(float a, float b, float radius) {
    float overlap = max(radius - abs(a - b), 0.0) / radius;
    return min(a, b) - overlap * overlap * radius / 4.0;
}

float scene(vec3 p) {
    float ball = length(p - vec3(0.0, 0.5 * sin(time), 0.0)) - 0.6;
    float ring = length(vec2(length(p.xz) - 1.0, p.y)) - 0.2;
    return min(smoothUnion(ball, ring, 0.4), dot(p, vec3(0, 1, 0)) + 1.0);
}

bool march(vec3 origin, vec3 ray, out vec3 hit) {
    float t = 0.0;
    for (int i = 0; i < 64; i++) {
        hit = origin + ray * t;
        float d = scene(hit);
        if (d < 0.002)
            return true;
        t += d;
        if (t > 20.0)
            break;
    }
    return false;
}

float shadow(vec3 origin, vec3 ray) {
    float light = 1.0;
    float t = 0.05;
    for (int i = 0; i < 24 && t < 6.0; i++) {
        float d = scene(origin + ray * t);
        if (d < 0.001)
            return 0.0;
        light = min(light, 8.0 * d / t);
        t += d;
    }
    return light;
}

vec3 normalAt(vec3 p) {
    const vec2 e = vec2(0.01, 0.0);
    return normalize(vec3(scene(p + e.xyy) - scene(p - e.xyy), scene(p + e.yxy) - scene(p - e.yxy),
                          scene(p + e.yyx) - scene(p - e.yyx)));
}

void main() {
    vec3 eye = normalize(orbit) * 3.5;
    vec3 forward = normalize(-eye);
    vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
    vec3 up = normalize(cross(right, forward));
    vec2 screen = (inUV * 2.0 - 1.0) * vec2(aspect, -1.0);
    vec3 ray = normalize(screen.x * right + screen.y * up + 1.5 * forward);

    vec3 hit;
    if (!march(eye, ray, hit)) {
        outColor = vec4(vec3(0.5, 0.7, 0.9) - 0.4 * ray.y, 1.0);
        return;
    }
    vec3 n = normalAt(hit);
    vec3 sun = normalize(sunDirection);
    vec3 light = vec3(1.0, 0.9, 0.7) * max(dot(n, sun), 0.0) * shadow(hit, sun) + vec3(0.1, 0.15, 0.2) * (0.5 + 0.5 * n.y);
    outColor = vec4(light, 1.0);
}
