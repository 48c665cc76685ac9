#version 450
// One leapfrog step of eight-body gravity in double precision, with a compensated position update.
layout(local_size_x = 32) in;

struct Body { dvec3 position; double mass; dvec3 velocity; dvec3 carry; };
layout(binding = 0, std430) readonly buffer Before { Body before[]; };
layout(binding = 1, std430) writeonly buffer After { Body after[]; };
layout(push_constant) uniform Step { double dt; double gravity; double softening; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    Body body = before[id];
    dvec3 acceleration = dvec3(0.0);
    for (uint i = 0; i < 8; i++) {
        if (i == id)
            continue;
        dvec3 delta = before[i].position - body.position;
        double r = sqrt(dot(delta, delta) + softening * softening);
        acceleration += gravity * before[i].mass * delta / (r * r * r);
    }
    body.velocity += acceleration * dt;

    precise dvec3 move = body.velocity * dt - body.carry;
    precise dvec3 moved = body.position + move;
    precise dvec3 carry = (moved - body.position) - move;
    after[id] = Body(moved, body.mass, body.velocity, carry);
}
