// flags: --target-env vulkan1.2
#version 450
// Composites 8-bit RGBA sprites and extracts a luma plane, in fixed point.
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 64) in;

layout(binding = 0, std430) readonly buffer Source { u8vec4 source[]; };
layout(binding = 1, std430) buffer Target { u8vec4 target[]; };
layout(binding = 2, std430) writeonly buffer Luma { uint8_t luma[]; };

u8vec4 scale(u8vec4 color, uint8_t factor) {
    u16vec4 product = u16vec4(color) * uint16_t(factor) + 128us;
    return u8vec4((product + (product >> 8us)) >> 8us);
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    u8vec4 top = source[id];
    u8vec4 result = scale(u8vec4(top.rgb, 255), top.a) + scale(target[id], uint8_t(255) - top.a);
    target[id] = result;
    luma[id] = uint8_t((54u * uint(result.r) + 183u * uint(result.g) + 19u * uint(result.b) + 128u) / 256u);
}
