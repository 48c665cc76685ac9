#version 450
// Phong or Blinn-Phong with one attenuated point light.

layout(constant_id = 0) const bool BLINN = false;

layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec2 inUV;

layout(binding = 0) uniform Scene { vec3 eye; vec3 lightPosition; vec3 lightColor; vec3 falloff; };
layout(binding = 1) uniform Material { vec3 ambient; vec3 specular; float shininess; } material;
layout(binding = 2) uniform sampler2D diffuseMap;

layout(location = 0) out vec4 outColor;

void main() {
    vec4 base = texture(diffuseMap, inUV);
    vec3 n = normalize(inNormal);
    vec3 l = normalize(lightPosition - inWorld);
    vec3 v = normalize(eye - inWorld);

    float highlight;
    if (BLINN)
        highlight = pow(max(dot(n, normalize(l + v)), 0.0), material.shininess * 4.0);
    else
        highlight = pow(max(dot(normalize(reflect(-l, n)), v), 0.0), material.shininess);

    float d = length(lightPosition - inWorld);
    float attenuation = 1.0 / (falloff.x + falloff.y * d + falloff.z * d * d);
    vec3 diffuse = lightColor * base.rgb * max(dot(n, l), 0.0) * attenuation;
    vec3 specular = lightColor * material.specular * highlight * attenuation;
    outColor = vec4(material.ambient * base.rgb + diffuse + specular, base.a);
}
