#version 450
// Distance or height fog, tinted towards the sun.

layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec4 inColor;

layout(binding = 0) uniform Fog {
    vec3 eye; int mode;
    vec3 color; float density;
    vec3 sunDirection; float heightFalloff;
    vec3 sunColor; float start; float end;
} fog;

layout(location = 0) out vec4 outColor;

float transmittance(vec3 ray) {
    float d = length(ray);
    switch (fog.mode) {
    case 0: return (fog.end - d) / (fog.end - fog.start);
    case 1: return exp(-fog.density * d);
    case 2: return exp(-pow(fog.density * d, 2.0));
    }
    float rise = fog.heightFalloff * ray.y;
    float average = abs(rise) > 0.01 ? (1.0 - exp(-rise)) / rise : 1.0;
    return exp(-fog.density * exp(-fog.heightFalloff * fog.eye.y) * average * d);
}

void main() {
    vec3 ray = inWorld - fog.eye;
    float glow = pow(max(dot(normalize(ray), fog.sunDirection), 0.0), 8.0);
    outColor = vec4(mix(mix(fog.color, fog.sunColor, glow), inColor.rgb, clamp(transmittance(ray), 0.0, 1.0)), inColor.a);
}
