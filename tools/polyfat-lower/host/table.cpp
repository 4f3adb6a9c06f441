#include "steps.h"

#include <cstring>

namespace host {
namespace {

/* The table's bytes, and the words in it that the linker fills. */
class Table {
  public:
    size_t append(const void *data, size_t size) {
        const size_t offset = bytes.size();
        bytes.append(static_cast<const char *>(data), size);
        bytes.resize(alignTo(bytes.size(), sizeof(int64_t)));
        return offset;
    }

    int64_t append_name(const std::string &name) {
        return static_cast<int64_t>(append(name.c_str(), name.size() + 1));
    }

    template <typename Record> void set(size_t offset, const Record &record) {
        std::memcpy(&bytes[offset], &record, sizeof record);
    }

    void refer(size_t offset, GlobalValue *symbol) {
        if (symbol == nullptr)
            return;
        symbol->setLinkage(GlobalValue::InternalLinkage);
        references[offset] = symbol;
    }

    size_t size() const {
        return bytes.size();
    }

    void emit(Module &module) const {
        Type *word = Type::getInt64Ty(module.getContext());
        ArrayType *type = ArrayType::get(word, bytes.size() / sizeof(int64_t));
        auto *table = cast<GlobalVariable>(module.getOrInsertGlobal(HOST_TABLE_SYMBOL, type));
        table->setConstant(true);
        table->setVisibility(GlobalValue::HiddenVisibility);
        SmallVector<Constant *> words;
        for (size_t offset = 0; offset < bytes.size(); offset += sizeof(int64_t)) {
            uint64_t value = 0;
            std::memcpy(&value, &bytes[offset], sizeof value);
            GlobalValue *symbol = references.lookup(offset);
            words.push_back(symbol == nullptr ? ConstantInt::get(word, value)
                                              : ConstantExpr::getSub(ConstantExpr::getPtrToInt(symbol, word),
                                                                     ConstantExpr::getPtrToInt(table, word)));
        }
        table->setInitializer(ConstantArray::get(type, words));
    }

  private:
    std::string bytes;
    DenseMap<size_t, GlobalValue *> references;
};

} // namespace

void build_table(const Program &program, const host_options &options) {
    Table table;
    const std::string records(sizeof(pf_host_table) + (program.kernels.size() * sizeof(pf_host_kernel)) +
                                  (program.variables.size() * sizeof(pf_host_variable)),
                              '\0');
    table.append(records.data(), records.size());
    size_t at = sizeof(pf_host_table);
    for (const Kernel &kernel : program.kernels) {
        pf_host_kernel record = kernel.record;
        record.name = table.append_name(kernel.name);
        record.param_count = static_cast<uint32_t>(kernel.params.size());
        record.params =
            static_cast<int64_t>(table.append(kernel.params.data(), kernel.params.size_in_bytes()));
        table.set(at, record);
        table.refer(at + offsetof(pf_host_kernel, loops), kernel.loops);
        table.refer(at + offsetof(pf_host_kernel, resumable), kernel.resumable);
        at += sizeof record;
    }
    for (const auto &[name, global] : program.variables) {
        const pf_host_variable record{
            table.append_name(name), 0,
            program.module.getDataLayout().getTypeAllocSize(global->getValueType())};
        /* The host may write even to a constant, and must not crash for it. */
        global->setConstant(false);
        global->setExternallyInitialized(true);
        table.set(at, record);
        table.refer(at + offsetof(pf_host_variable, address), global);
        at += sizeof record;
    }
    pf_host_table header{};
    std::strncpy(header.target, options.target->name, sizeof header.target - 1);
    header.size = static_cast<uint32_t>(table.size());
    header.flags = options.debug ? PF_HOST_IMAGE_DEBUG : 0;
    header.kernel_count = static_cast<uint32_t>(program.kernels.size());
    header.variable_count = static_cast<uint32_t>(program.variables.size());
    table.set(0, header);
    table.emit(program.module);
}

} // namespace host
