#version 450
// Single-scattering sky over a flat atmosphere, with a sun disc.

layout(location = 0) in vec2 inUV;

layout(binding = 0) uniform Sky { mat4 inverseProjection; mat4 view; vec3 sunDirection; float sunPower; float haze; float anisotropy; };

layout(location = 0) out vec4 outColor;

const float PI = 3.14159265;
const vec3 RAYLEIGH = vec3(0.046, 0.108, 0.265);

float rayleighPhase(float c) { return 3.0 / (16.0 * PI) * (1.0 + c * c); }
float miePhase(float c, float g) { return (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g - 2.0 * g * c, 1.5)); }
float airMass(vec3 direction) { return 1.0 / (max(direction.y, 0.0) + 0.04); }

void main() {
    vec4 far = inverseProjection * vec4(inUV * 2.0 - 1.0, 1.0, 1.0);
    vec3 ray = normalize(transpose(mat3(view)) * normalize(far.xyz / far.w));
    vec3 sun = normalize(sunDirection);
    float c = dot(ray, sun);

    vec3 extinction = RAYLEIGH + haze;
    vec3 sunlight = sunPower * exp(-extinction * airMass(sun));
    vec3 throughput = exp(-extinction * airMass(ray));
    vec3 scattered = RAYLEIGH * rayleighPhase(c) / extinction + haze * miePhase(c, anisotropy) / extinction;
    vec3 color = sunlight * scattered * (1.0 - throughput);
    color += sunPower * throughput * smoothstep(0.9995, 0.9999, c);
    outColor = vec4(color, 1.0);
}
