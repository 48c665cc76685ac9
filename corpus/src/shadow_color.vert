#version 450
// Colour pass, drawn with an equal depth test over shadow_depth.vert. Feeds shadow_pcf.frag.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;

layout(binding = 0) uniform Pass { mat4 projection; mat4 view; mat4 lightProjection; mat4 lightView; };
layout(push_constant) uniform Object { mat4 model; };

layout(location = 0) out vec3 outNormal;
layout(location = 1) out vec2 outUV;
layout(location = 2) out vec3 outViewPosition;
layout(location = 3) out vec4 outShadowCoord;

const mat4 CLIP_TO_TEXTURE = mat4(0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0, 1, 0, 0.5, 0.5, 0, 1);

void main() {
    outNormal = mat3(view) * mat3(model) * inNormal;
    outUV = inUV;
    outViewPosition = (view * model * vec4(inPosition, 1.0)).xyz;
    outShadowCoord = CLIP_TO_TEXTURE * lightProjection * lightView * model * vec4(inPosition, 1.0);
    gl_Position = projection * view * model * vec4(inPosition, 1.0);
}
