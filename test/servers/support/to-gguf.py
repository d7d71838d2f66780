"""Converts a Hugging Face folder to a GGUF file for llama.cpp: python to-gguf.py FOLDER FILE.

It knows the two models that the tests use: SmolLM2, and a BERT with XLM-RoBERTa's vocabulary.
"""
import base64
import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, file = Path(sys.argv[1]), sys.argv[2]
config, tokenizer = (json.loads((folder / name).read_text()) for name in ("config.json", "tokenizer.json"))
is_bert = config["model_type"] == "bert"
heads, layers = config["num_attention_heads"], config["num_hidden_layers"]


def tensors():
    data = np.memmap(folder / "model.safetensors", mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, one in json.loads(bytes(data[8:start])).items():
        if name == "__metadata__" or name.startswith("pooler.") or name.endswith("position_ids"):
            continue
        raw = data[start:][slice(*one["data_offsets"])]
        values = raw.view("<u2").astype("<u4") << 16 if one["dtype"] == "BF16" else raw
        yield name, values.view("<f4").reshape(one["shape"])


out = gguf.GGUFWriter(file, config["model_type"], use_temp_file=True)
out.add_block_count(layers)
out.add_head_count(heads)
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
vocabulary = tokenizer["model"]["vocab"]
if is_bert:
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)
    out.add_tokenizer_model("t5")
    tokens = [token for token, _ in vocabulary]
    out.add_token_scores([score for _, score in vocabulary])
    out.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    out.add_token_type_count(config["type_vocab_size"])
    out.add_add_space_prefix(True)
    out.add_add_bos_token(True)
    out.add_add_eos_token(True)
    out.add_unk_token_id(tokens.index("<unk>"))
    out.add_bos_token_id(tokens.index("<s>"))
    out.add_eos_token_id(tokens.index("</s>"))
else:
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_add_bos_token(False)
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType.CONTROL if at in special else gguf.TokenType.NORMAL for at in range(len(tokens))])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT if is_bert else gguf.MODEL_ARCH.LLAMA, layers)
for source, values in tensors():
    name = names.get_name(source, try_suffixes=(".weight", ".bias"))
    if name == "token_embd.weight":
        values = values[: len(tokens)]
    if not is_bert and name.endswith(("attn_q.weight", "attn_k.weight")):
        # llama.cpp rotates neighbouring rows, where Transformers rotates a head's two halves.
        half = config["hidden_size"] // heads // 2
        values = values.reshape(-1, 2, half, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    # conda-forge's llama.cpp is built without AVX, and is then fastest on plain floats.
    out.add_tensor(name, np.ascontiguousarray(values))
out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
