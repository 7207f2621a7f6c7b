#include "harness.h"
#include "aes.h"

static void drive(void) {
  for (int round = 0; round < 20; round++) {
    uint8_t key[16], nonce[16], text[64];
    struct AES_ctx context = {0};
    fill(key, sizeof key, 256), fill(nonce, sizeof nonce, 256), fill(text, sizeof text, 256);
    AES_init_ctx(&context, key), AES_ECB_encrypt(&context, text), AES_ECB_decrypt(&context, text + 16);
    AES_init_ctx_iv(&context, text, nonce), AES_CBC_encrypt_buffer(&context, text, 16 * below(5));
    AES_CBC_decrypt_buffer(&context, text, 16 * below(5));
    nonce[15] = 254, AES_ctx_set_iv(&context, nonce), AES_CTR_xcrypt_buffer(&context, text, below(65));
    note_bytes(text, sizeof text), note_bytes(&context, sizeof context);
  }
}
