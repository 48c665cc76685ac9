#version 450
// 63-bit Morton keys for building a bounding volume hierarchy, with a hash bucket for each.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 64) in;

layout(binding = 0, std430) readonly buffer Cells { uvec4 cells[]; };
layout(binding = 1, std430) writeonly buffer Keys { uint64_t keys[]; };
layout(binding = 2, std430) writeonly buffer Buckets { uint buckets[]; };

uint64_t spread(uint coordinate) {
    uint64_t x = uint64_t(coordinate) & 0x1ffffful;
    x = (x | (x << 32)) & 0x001f00000000fffful;
    x = (x | (x << 16)) & 0x001f0000ff0000fful;
    x = (x | (x << 8)) & 0x100f00f00f00f00ful;
    x = (x | (x << 4)) & 0x10c30c30c30c30c3ul;
    x = (x | (x << 2)) & 0x1249249249249249ul;
    return x;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    uint64_t key = spread(cells[id].x) * 4ul + spread(cells[id].y) * 2ul + spread(cells[id].z);
    keys[id] = key;
    uint64_t hash = (key ^ (key >> 31)) * 0x9e3779b97f4a7c15ul;
    buckets[id] = uint((hash >> 32) % 4096ul);
}
