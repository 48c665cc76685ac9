#version 450
// A 16-input dense layer in half precision, with batch normalization and a hard-swish activation.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 32) in;

struct Norm { f16vec4 mean; f16vec4 variance; f16vec4 scale; f16vec4 shift; };
layout(binding = 0, std430) readonly buffer Inputs { f16vec4 inputs[]; };
layout(binding = 1, std430) readonly buffer Layer { f16mat4 weights[4]; f16vec4 bias; Norm norm; };
layout(binding = 2, std430) writeonly buffer Outputs { f16vec4 outputs[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    f16vec4 x = bias;
    for (uint i = 0; i < 4; i++)
        x += weights[i] * inputs[id * 4 + i];
    x = (x - norm.mean) / sqrt(abs(norm.variance) + 0.001hf) * norm.scale + norm.shift;
    outputs[id] = x * clamp(x + 3.0hf, 0.0hf, 6.0hf) / 6.0hf;
}
