"""Encoders with random weights, saved as the hub has them."""

import torch


def save_tiny(folder, kind, **options):
    import transformers

    torch.manual_seed(0)
    if kind == "whisper":
        sizes = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1, "init_std": 0.05}
        sizes |= {f"{part}_attention_heads": 2 for part in ("encoder", "decoder")}
        sizes |= {f"{part}_ffn_dim": 16 for part in ("encoder", "decoder")}
        sizes |= {"vocab_size": 4, "max_target_positions": 4, "decoder_start_token_id": 0}
        sizes |= {f"{token}_token_id": 0 for token in ("pad", "bos", "eos")}
        model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes))
        model.model.encoder.embed_positions.weight.data.zero_()
    else:
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 16, "conv_dim": [8] * 7, "num_conv_pos_embeddings": 16}
        config = transformers.AutoConfig.for_model(kind, **sizes, **options)
        model = transformers.AutoModelForCTC.from_config(config)
    model.save_pretrained(folder)
    return folder
