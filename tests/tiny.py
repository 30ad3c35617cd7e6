"""Tiny pretrained models with random weights, and small rooms."""

import datetime as dt
import random

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    BertModel,
    GPT2Config,
    GPT2LMHeadModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

from hetergraph.conversation import Room, Utterance, with_threads
from hetergraph.data import SAMPLE

VOCABULARY = 500
WORDS = SAMPLE.read_text("utf-8").lower().split()


def save_tokenizer(folder, template=None, pair=None):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=["[END]"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train([str(SAMPLE)], trainer)
    if template:
        tokenizer.post_processor = processors.TemplateProcessing(template, pair, special_tokens=[("[END]", 0)])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="[END]").save_pretrained(folder)


def save_pretrained(folder):
    """Writes `bert`, `llama`, `gpt2` and the cross-encoder `reader` under `folder`."""
    torch.manual_seed(0)
    size = {"vocab_size": VOCABULARY, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    ends = {"bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.2}
    BertModel(BertConfig(**size, intermediate_size=32)).save_pretrained(folder / "bert")
    LlamaForCausalLM(LlamaConfig(**size, **ends, intermediate_size=48, num_key_value_heads=2)).save_pretrained(
        folder / "llama"
    )
    GPT2LMHeadModel(GPT2Config(**size, **ends)).save_pretrained(folder / "gpt2")
    reader = BertConfig(**size, intermediate_size=32, num_labels=1, initializer_range=0.2)
    BertForSequenceClassification(reader).save_pretrained(folder / "reader")
    save_tokenizer(folder / "reader", "[END] $A [END]", "[END] $A [END] $B:1 [END]:1")
    save_tokenizer(folder / "bert", "[END] $A [END]")
    save_tokenizer(folder / "llama")
    save_tokenizer(folder / "gpt2")


def grounded(chat, copying=0, noise=0.2):
    """A grounded skill on the same backbone."""
    changes = {"attend_every": 0, "grounded": True, "copying": copying, "context": 96}
    decoder = chat.plugged(chat.skill.config.model_copy(update=changes))
    for parameter in decoder.skill.parameters():
        parameter.data += noise * torch.randn_like(parameter)
    return decoder


def room(*lines):
    """From lines such as "ann: hello", or "bob>0: hi" for a stated reply to the first. Ids are positions."""
    said = []
    for number, line in enumerate(lines):
        who, _, text = line.partition(": ")
        name, _, parent = who.partition(">")
        said.append(
            Utterance(str(number), name, name, text, reply_to=parent or None, link="stated" if parent else None)
        )
    return Room("test", tuple(with_threads(said)))


def chatter(count, seed=0):
    """An unlinked room of random words, with times and some calls."""
    rng, names, said = random.Random(seed), ["ann", "bob", "cat", "dan", "eve"], []
    for number in range(count):
        name, other = rng.sample(names, 2)
        text = rng.choice([f"{other}: ", "", ""]) + " ".join(
            rng.choices([w for w in WORDS if w.isalpha()], k=rng.randint(2, 9))
        )
        time = dt.datetime(2024, 3, 1) + dt.timedelta(seconds=40 * number)
        said.append(Utterance(f"m{number:05}", name, name, text, time))
    return Room("chatter", tuple(with_threads(said)))
