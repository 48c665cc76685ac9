// View-space inputs for toon.frag.hlsl.

[[vk::binding(0)]] cbuffer Object { float4x4 world; float4x4 view; float4x4 projection; float4 uvTransform; };

struct Vertex {
    [[vk::location(0)]] float3 position : POSITION;
    [[vk::location(1)]] float3 normal : NORMAL;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
};

struct Interpolants {
    float4 position : SV_Position;
    [[vk::location(0)]] float3 normal : NORMAL;
    [[vk::location(1)]] float3 toEye : TEXCOORD1;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
};

Interpolants main(Vertex v) {
    float4x4 worldView = mul(world, view);
    Interpolants o = (Interpolants)0;
    o.position = mul(float4(v.position, 1), mul(worldView, projection));
    o.normal = mul(float4(v.normal, 0), worldView).xyz;
    o.toEye = -mul(float4(v.position, 1), worldView).xyz;
    o.uv = v.uv * uvTransform.xy + uvTransform.zw;
    return o;
}
