#version 450
// Integrates particles under gravity, drag and attractors, and respawns the dead.
layout(local_size_x = 64) in;

struct Particle { vec3 position; float life; vec3 velocity; float mass; };
layout(binding = 0, std430) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform Emitter { vec4 attractors[3]; vec3 origin; float dt; vec3 gravity; float drag; uint count; uint frame; };

float random(inout uint state) {
    state = state * 1664525u + 1013904223u;
    return float((state ^ (state >> 15)) & 0xffffu) / 65536.0;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= count)
        return;

    Particle p = particles[id];
    p.life -= dt;
    if (p.life <= 0.0) {
        uint seed = id * 7919u + frame;
        float angle = random(seed) * 2.0 * 3.14159265;
        p.position = origin;
        p.velocity = normalize(vec3(cos(angle), 3.0, sin(angle))) * (2.0 + random(seed));
        p.life = mix(1.0, 4.0, random(seed));
    } else {
        vec3 force = gravity * p.mass - drag * p.velocity * length(p.velocity);
        for (int i = 0; i < 3; i++) {
            vec3 delta = attractors[i].xyz - p.position;
            force += normalize(delta) * attractors[i].w * p.mass / (dot(delta, delta) + 0.01);
        }
        vec3 acceleration = force / p.mass;
        p.position += p.velocity * dt + 0.5 * acceleration * dt * dt;
        p.velocity += acceleration * dt;
        if (p.position.y < 0.0) {
            p.position.y = 0.0;
            p.velocity = reflect(p.velocity, vec3(0, 1, 0)) * 0.6;
        }
    }
    particles[id] = p;
}
