// Base64 as in RFC 4648: each group of three bytes becomes four digits of six bits.
#include "dap/base64.h"

enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, BYTE_BITS = 8, DIGIT_BITS = 6 };

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void encode_group(const uint8_t *bytes, size_t count, struct text *digits)
{
    uint32_t group = 0;
    for (size_t i = 0; i < count; i++)
        group |= (uint32_t)bytes[i] << (GROUP_BYTES - 1 - i) * BYTE_BITS;

    size_t digit_count = count + 1;
    for (size_t i = 0; i < digit_count; i++) {
        uint64_t digit = low_bits(group >> (GROUP_DIGITS - 1 - i) * DIGIT_BITS, DIGIT_BITS);
        text_append(digits, &alphabet[digit], 1);
    }

    for (size_t i = digit_count; i < GROUP_DIGITS; i++)
        text_add(digits, "=");
}

void base64_encode(const uint8_t *bytes, size_t size, struct text *digits)
{
    for (size_t at = 0; at < size; at += GROUP_BYTES)
        encode_group(bytes + at, MIN(size - at, GROUP_BYTES), digits);
}

struct error *base64_decode(const char *digits, struct text *bytes)
{
    size_t count = strspn(digits, alphabet);
    size_t padding = strspn(digits + count, "=");
    bool ends_inside_byte = count % GROUP_DIGITS == 1;
    if (digits[count + padding] || ends_inside_byte)
        return error_new("The data is not in base64.");

    uint32_t pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t digit = (uint32_t)(strchr(alphabet, digits[i]) - alphabet);
        pending = pending << DIGIT_BITS | digit;
        pending_bits += DIGIT_BITS;

        if (pending_bits >= BYTE_BITS) {
            pending_bits -= BYTE_BITS;
            char byte = (char)(pending >> pending_bits);
            text_append(bytes, &byte, 1);
        }
    }
    return NULL;
}
