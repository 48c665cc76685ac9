// Verlet step of a 16x16 cloth with springs to the four neighbours.

[[vk::binding(0)]] cbuffer Cloth { float3 gravity; float dt; float restLength; float stiffness; float damping; float mass; };
[[vk::binding(1)]] StructuredBuffer<float4> current;
[[vk::binding(2)]] RWStructuredBuffer<float4> previousThenNext;

static const uint SIDE = 16;

float3 spring(float3 p, uint other) {
    float3 delta = current[other].xyz - p;
    return normalize(delta) * stiffness * (length(delta) - restLength);
}

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    if (id.x >= SIDE * SIDE)
        return;
    uint x = id.x % SIDE;
    uint y = id.x / SIDE;
    float4 p = current[id.x];

    float3 force = gravity * mass;
    if (x > 0) force += spring(p.xyz, y * SIDE + x - 1);
    if (x < SIDE - 1) force += spring(p.xyz, y * SIDE + x + 1);
    if (y > 0) force += spring(p.xyz, (y - 1) * SIDE + x);
    if (y < SIDE - 1) force += spring(p.xyz, (y + 1) * SIDE + x);

    // w is 0 for a pinned point and 1 for a free one.
    float3 move = (p.xyz - previousThenNext[id.x].xyz) * (1 - damping) + force / mass * dt * dt;
    previousThenNext[id.x] = float4(p.xyz + move * p.w, p.w);
}
