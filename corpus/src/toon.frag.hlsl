// Banded diffuse light with a hard highlight and a rim.

[[vk::binding(0, 1)]] cbuffer Material { float3 lightDirection; float bands; float3 lightColor; float rimWidth; float3 shadeColor; };
[[vk::binding(1, 1)]] Texture2D albedoMap;
[[vk::binding(2, 1)]] SamplerState linearSampler;

struct Interpolants {
    [[vk::location(0)]] float3 normal : NORMAL;
    [[vk::location(1)]] float3 toEye : TEXCOORD1;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
};

float4 main(Interpolants i) : SV_Target {
    float4 albedo = albedoMap.Sample(linearSampler, i.uv);
    clip(albedo.a - 0.1);
    float3 n = normalize(i.normal);
    float3 v = normalize(i.toEye);
    float3 l = normalize(lightDirection);

    float diffuse = saturate(dot(n, l));
    float band = ceil(diffuse * bands) / bands;
    float highlight = smoothstep(0.45, 0.55, pow(saturate(dot(n, normalize(l + v))), 48));
    float rim = smoothstep(1 - rimWidth, 1, 1 - saturate(dot(n, v))) * diffuse;
    return float4(albedo.rgb * lerp(shadeColor, lightColor, band) + lightColor * highlight + lightColor * rim, albedo.a);
}
