#version 450
// Height-mapped terrain tile that morphs towards the next coarser level with distance.

layout(location = 0) in vec2 inGrid;

layout(binding = 0) uniform Frame { mat4 projection; mat4 view; vec3 eye; float heightScale; float worldSize; float mapSize; };
layout(binding = 1) uniform sampler2D heightMap;
layout(push_constant) uniform Tile { vec2 origin; vec2 morphRange; float size; float cells; } tile;

layout(location = 0) out vec3 outWorld;
layout(location = 1) out vec3 outNormal;
layout(location = 2) out vec2 outUV;

float heightAt(vec2 uv) { return textureLod(heightMap, uv, 0.0).r * heightScale; }

void main() {
    vec2 xz = tile.origin + inGrid * tile.size;
    float range = distance(eye, vec3(xz.x, heightAt(xz / worldSize), xz.y));
    float morph = clamp((range - tile.morphRange.x) / (tile.morphRange.y - tile.morphRange.x), 0.0, 1.0);
    xz -= fract(inGrid * tile.cells * 0.5) * 2.0 / tile.cells * tile.size * morph;

    vec2 uv = xz / worldSize;
    float texel = 1.0 / mapSize;
    vec3 alongX = vec3(2.0 * texel * worldSize, heightAt(uv + vec2(texel, 0)) - heightAt(uv - vec2(texel, 0)), 0.0);
    vec3 alongZ = vec3(0.0, heightAt(uv + vec2(0, texel)) - heightAt(uv - vec2(0, texel)), 2.0 * texel * worldSize);

    outWorld = vec3(xz.x, heightAt(uv), xz.y);
    outNormal = normalize(cross(normalize(alongZ), normalize(alongX)));
    outUV = uv;
    gl_Position = projection * view * vec4(outWorld, 1.0);
}
