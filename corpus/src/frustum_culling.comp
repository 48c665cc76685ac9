#version 450
// Tests bounding spheres against the frustum and writes one indirect draw an object.
layout(local_size_x = 64, local_size_x_id = 0) in;

struct Object { mat4 model; vec4 sphere; uvec4 firstIndex; uvec4 indexCount; };
struct Draw { uint indexCount; uint instanceCount; uint firstIndex; int vertexOffset; uint firstInstance; };

layout(binding = 0) uniform Camera { mat4 view; vec4 planes[6]; float lodDistance; uint objectCount; };
layout(binding = 1, std430) readonly buffer Objects { Object objects[]; };
layout(binding = 2, std430) writeonly buffer Draws { Draw draws[]; };
layout(binding = 3, std430) buffer Stats { uint visibleCount; };

bool inFrustum(vec3 center, float radius) {
    for (int i = 0; i < 6; i++) {
        if (dot(planes[i], vec4(center, 1.0)) < -radius)
            return false;
    }
    return true;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= objectCount)
        return;

    mat4 model = objects[id].model;
    vec3 center = (view * model * vec4(objects[id].sphere.xyz, 1.0)).xyz;
    float scale = max(length(model[0].xyz), max(length(model[1].xyz), length(model[2].xyz)));
    bool visible = inFrustum(center, objects[id].sphere.w * scale);

    uint lod = 0;
    while (lod < 3 && length(center) > lodDistance * float(1u << lod))
        lod++;
    draws[id] = Draw(objects[id].indexCount[lod], visible ? 1 : 0, objects[id].firstIndex[lod], 0, id);
    if (visible)
        atomicAdd(visibleCount, 1);
}
