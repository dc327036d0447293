#include "platform/crypto/crypto.h"

#include "tests/unit/unit.h"

TEST(a_seal_opens_only_whole_and_under_its_key_and_label)
{
    SCOPED(buf_free) struct buf sealed = {0}, plain = {0};
    struct crypto_seal *seal = crypto_seal_throwaway(arena);
    crypto_seal(seal, STR("here"), STR("record"), &sealed);
    assert_false(crypto_unseal(seal, STR("there"), buf_str(&sealed), &plain));
    assert_false(
        crypto_unseal(crypto_seal_throwaway(arena), STR("here"), buf_str(&sealed), &plain));
    for (size_t i = 0; i < sealed.len; i++) {
        assert_false(crypto_unseal(seal, STR("here"), (struct str){sealed.at, i}, &plain));
        sealed.at[i] ^= 1;
        assert_false(crypto_unseal(seal, STR("here"), buf_str(&sealed), &plain));
        sealed.at[i] ^= 1;
    }
    assert_true(crypto_unseal(seal, STR("here"), buf_str(&sealed), &plain));
    assert_string_equal(buf_text(&plain), "record");
}
